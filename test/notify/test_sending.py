"""The real Apprise, against servers on loopback."""

import asyncio
import logging

import pytest

pytest.importorskip("apprise")

from robonix_pilot.notify import endpoint, sending
from robonix_pilot.notify.alert import Alert, Kind
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.load import load
from support.phone import SECRET, Phone

PLAIN, URGENT = Kind("plain"), Kind("urgent", urgent=True)


async def test_a_failed_message_is_sent_again_and_a_flood_shares_one(monkeypatch, caplog):
    monkeypatch.setattr(endpoint, "RETRY_S", (0.0,))
    monkeypatch.setattr(endpoint, "BURST", 1)
    caplog.set_level(logging.DEBUG)
    with Phone(500) as phone:
        sender = endpoint.Endpoint(phone.url, 1, "Robby")
        running = asyncio.create_task(sender.run())
        sender.add(Alert(PLAIN, "first"))
        for number in range(1000):
            sender.add(Alert(PLAIN, f"alert {number}"))
        sender.add(Alert(PLAIN, "it is answered by now", lambda: False))
        refused, again = [await asyncio.to_thread(phone.next) for _ in range(2)]
        assert again == refused
        assert again["title"] == "Robby: plain"
        assert again["message"].endswith("alert 999\n\nAnd 996 more before these.")
        assert "URL 1 of notify.urls" in caplog.text and SECRET not in caplog.text

        # Its kind now has to wait, and another does not.
        sender.add(Alert(PLAIN, "one more"))
        sender.add(Alert(URGENT, "help"))
        assert (await asyncio.to_thread(phone.next))["message"] == "help"
        assert not sender.problem
        running.cancel()


async def test_only_what_is_urgent_gets_a_last_try_at_the_exit():
    with Phone() as phone:
        sender = endpoint.Endpoint(phone.url, 1, "Robby")
        sender.add(Alert(PLAIN, "later"))
        sender.add(Alert(URGENT, "help"))
        sender.send_urgent_after_exit()
        assert phone.next()["message"] == "help"


async def test_text_stays_text_where_a_service_reads_markup():
    text = "<b>x</b> [a](b) *c* :smile: \\n"
    with Phone() as phone:
        urls = [f"{phone.url}?format={kind}&emojis=yes" for kind in ("text", "html", "markdown")]
        sent = []
        for url in urls:
            assert not await sending.send(url, "t", text, urgent=False)
            sent.append(phone.next()["message"])
    assert sent[0] == text
    assert "&lt;b&gt;" in sent[1] and "\\[a\\]" in sent[2] and "\\*c\\*" in sent[2]


async def test_a_url_that_apprise_does_not_understand_is_named_by_its_number():
    with pytest.raises(ConfigError, match=r"URL 2 of notify\.urls .*not understand") as refusal:
        await sending.check_urls(["json://127.0.0.1/a", f"jsno://127.0.0.1/{SECRET}"])
    assert SECRET not in str(refusal.value)


async def test_without_apprise_the_remedy_is_named(monkeypatch):
    monkeypatch.setattr(sending.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ConfigError, match="the extra `notify`"):
        await sending.check_urls(["json://127.0.0.1/a"])


@pytest.mark.parametrize("between", [",", " ", ", ", "\n"])
def test_a_url_keeps_its_own_commas(between):
    urls = ("ntfy://127.0.0.1/a?tags=x,y", "json://127.0.0.1/b")
    loaded = load(environ={"ROBONIX_PILOT_NOTIFY_URLS": between.join(urls)})
    assert loaded.settings.notify.urls == urls
    assert "127.0.0.1" not in f"{loaded.describe()} {loaded.settings.notify}"
