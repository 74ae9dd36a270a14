"""`robonix-pilot doctor`: load the configuration as a pilot would, then have everything tried."""

from __future__ import annotations

import argparse
import asyncio
import logging

from robonix_pilot.app import ros_arguments
from robonix_pilot.app.hooks import load_hooks
from robonix_pilot.doctor.files import check_files
from robonix_pilot.doctor.report import CheckReport
from robonix_pilot.notify.sending import check_urls, withhold_urls
from robonix_pilot.settings.consistency import check_applicable
from robonix_pilot.settings.flags import add_flags, parse_flags, split_ros_args
from robonix_pilot.settings.load import load
from robonix_pilot.settings.namespace import defaults_for


def main(argv: list[str]) -> int:
    own, ros_args = split_ros_args(argv)
    args = _parse(own)
    logging.basicConfig(level=logging.ERROR)  # what the parts warn of is in the report
    report = CheckReport()
    with report.checking("settings"):
        loaded = load(args, ros_args, defaults=defaults_for(ros_args))
        settings = loaded.settings
        report.ok("settings", f"{len(loaded.describe())} set, all valid")
        for warning in loaded.warnings:
            report.warn("settings", warning)
        with report.checking("settings"):
            check_applicable(loaded)
        ros_args = ros_arguments.with_sim_time(ros_args, loaded.sim_time)
        files = check_files(report, settings)
        withhold_urls()
        if urls := settings.notify.urls:
            with report.checking("notify"):
                asyncio.run(check_urls(urls))
                report.ok("notify", f"Apprise understands each of {len(urls)}; nothing was sent")
        if settings.hooks:
            with report.checking("hooks"):
                report.ok("hooks", f"{len(load_hooks(settings.hooks))} loaded")

        from robonix_pilot.doctor.examination import examine  # --help needs none of it

        for_executor = ros_arguments.for_executor(ros_args)
        asyncio.run(examine(report, settings, files, for_executor))
    return report.finish()


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "robonix-pilot doctor",
        usage="%(prog)s [the pilot's settings] [--ros-args ...]",
        description="Try everything that a pilot with these settings needs. Nothing moves.",
    )
    add_flags(parser)
    return parse_flags(parser, arguments)
