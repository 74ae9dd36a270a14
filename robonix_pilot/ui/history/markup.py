"""Elements for the report. They are serialised as a tree, so text can never become markup."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from robonix_pilot.ui.wording import printable


def tag(name: str, /, *children: Element | str, **attributes: object) -> Element:
    """`name` may end in classes, as in `div.row.good`. In attributes, `_` stands for `-`."""
    name, *classes = name.split(".")
    element = Element(name, {"class": " ".join(classes)} if classes else {})
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), printable(str(value)))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child)
        else:
            element.text = (element.text or "") + printable(child)
    return element
