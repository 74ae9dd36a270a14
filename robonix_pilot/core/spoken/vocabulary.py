"""The words around a stop, in each language that the pilot ships.

All languages count at all times: the person who shouts is not always the one who set `language`.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Vocabulary:
    """Each field lists phrases, with commas between them."""

    stops: str  # fillers may stand between their words: "bleib bitte stehen"
    lone_stops: str  # stops only if nothing else is said, unlike in "take a photo, don't move"
    fillers: str  # none may be a denial, or begin an instruction of its own
    alarms: str  # fillers that make a stop of the last word, also where no comma was written
    places: str  # words that say where to go or stop, which nobody does in a cry
    denials: str
    sequels: str  # they make a stop one step of a plan: "go to the door, then stop"
    conditions: str  # a clause that begins or ends so puts off the stop behind it
    noise: str  # whole transcripts that recognisers invent


ENGLISH = Vocabulary(
    stops="""stop, halt, emergency stop, e stop, estop, full stop, hard stop, cut it out,
        hold it right there, stop dead""",
    lone_stops="""don't move, do not move, dont move, stand still, stay still, hold still,
        stay where you are, stay put""",
    fillers="""please, robot, hey, oh, ah, um, uh, ok, okay, no, nope, wait, yes, yeah, sorry,
        thanks, and, but, so, just, actually, now, right, there, here, at, once,
        immediately, quick, quickly, already, all, everything, the, it, that, this, you, your,
        yourself, can, could, would, will, i, said, say, need, want, to, must, should, what, re,
        are, doing, moving, driving, going, turning, task, have to, got to, gotta, come on,
        hold on, hang on, enough, that's enough, my god, for god's sake, damn, dammit, i told you,
        if you can hear me, if you hear me, this instant, for a moment, for a second, wrong way,
        bye""",
    alarms="careful, be careful, watch out, look out, whoa, woah, help, danger, oh no, ouch",
    places="to, at, by, near, bus",
    denials="not, don't, dont, never, no need, without, can't, cannot, won't, non",
    sequels="and, then, next, afterwards, after that, finally",
    conditions="if, when, whenever, once, after, before, as soon as, in case",
    noise="thank you, thank you very much, you",
)
GERMAN = Vocabulary(
    stops="""stopp, stoppe, stoppen, stoppt, halt, anhalten, halt an, halte an, haltet an,
        halten an, stehen bleiben, stehenbleiben, bleib stehen, bleibe stehen, bleibt stehen,
        bleiben stehen, aufhören, aufhoeren, hör auf, hoer auf, höre auf, hören auf, abbrechen,
        abbruch, brich ab, brechen ab, nothalt, not halt, notaus, not aus, notstopp, not stopp,
        stillgestanden, halt still, halte still, stopp das, stoppe das, nicht weiter,
        nicht weiterfahren, nicht weiter fahren, fahr nicht weiter, keinen schritt weiter""",
    lone_stops="nicht bewegen, beweg dich nicht, bewege dich nicht, keine bewegung, steh still",
    fillers="""bitte, roboter, den roboter, he, hallo, äh, ähm, ach, nein, nee, ja, doch, mal,
        warte, moment, entschuldigung, und, aber, also, einfach, jetzt, sofort, schnell,
        endlich, kurz, hier, alles, damit, du, sie, dich, kannst, könntest, können, würdest,
        sollst, musst, ich sagte, ich sage, ich habe gesagt, ich hab gesagt, hab ich gesagt,
        auf der stelle, mein gott, um gottes willen, verdammt, genug, es reicht, zu fahren,
        tschüss""",
    alarms="vorsicht, achtung, pass auf, passen sie auf, hilfe, gefahr, oh nein, aua",
    places="zur, zum, bis, an, am, bei, beim",
    denials="nicht, nie, niemals, kein, keinen, ohne",
    sequels="und, dann, danach, anschließend, zuletzt, zum schluss",
    conditions="wenn, falls, sobald, nachdem, bevor",
    noise="danke, danke schön, vielen dank, bis zum nächsten mal, das war's, das war's für heute",
)
CHINESE = Vocabulary(
    stops="""停, 停止, 停下, 停下来, 停下來, 停住, 停车, 停車, 急停, 紧急停止, 緊急停止, 暂停, 暫停,
        站住, 住手, 刹车, 剎車, 煞車, 中止, 终止, 終止, 别动, 別動, 不要动, 不要動, 不许动, 不許動,
        别走, 別走, 不要走, 别再走, 別再走, 不要再走""",
    lone_stops="",
    fillers="""请, 請, 吧, 啊, 呀, 啦, 了, 哎, 喂, 嗯, 哦, 快, 点, 點, 赶, 趕, 紧, 緊, 马, 馬, 上,
        立, 刻, 即, 现, 現, 在, 先, 等, 一, 下, 你, 给, 給, 我, 机, 機, 器, 人, 全, 部, 都, 好了,
        够了, 夠了, 不行, 不对, 不對, 麻烦, 麻煩, 我说, 我說, 叫你, 让你, 讓你, 移动, 移動,
        前进, 前進, 运动, 運動, 任务, 任務""",
    alarms="小心, 当心, 當心, 注意, 危险, 危險, 救命",
    places="到, 在, 去",
    denials="别, 別, 不, 没, 沒, 勿",
    sequels="然后, 然後, 再, 就, 接着, 接著, 最后, 最後",
    conditions="如果, 要是, 一旦, 等到, 后, 後, 时, 時, 时候, 時候, 的话, 的話",
    noise="谢谢, 謝謝, 谢谢大家, 謝謝大家, 请订阅, 請訂閱",
)
VOCABULARIES = {"en": ENGLISH, "de": GERMAN, "zh": CHINESE}


def shipped(field: str) -> list[str]:
    """The phrases of one field, in every language."""
    lists = (getattr(vocabulary, field) for vocabulary in VOCABULARIES.values())
    return ",".join(lists).split(",")
