import asyncio
import inspect
import os
import signal

import pytest

from support.extras import MissingExtras

# Tests must never meet a real robot, nor another test run.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_LOCALHOST_ONLY"] = "1"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
for name in [name for name in os.environ if name.startswith("ROBONIX_")]:
    if not name.startswith("ROBONIX_TEST_"):
        del os.environ[name]

# A shell's background job ignores SIGINT, and so would each process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure(config):
    config.pluginmanager.register(MissingExtras())


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run each `async def` test in a loop of its own."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    names = inspect.signature(pyfuncitem.obj).parameters
    marker = pyfuncitem.get_closest_marker("timeout")
    seconds = marker.args[0] if marker else pyfuncitem.config.getoption("timeout") or 120

    async def run():
        # A cancel shows where the test hangs, which a signal to the loop does not.
        asyncio.get_running_loop().call_later(0.8 * seconds, asyncio.current_task().cancel)
        await pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names})

    asyncio.run(run())
    return True
