"""What all named, configurable parts of a plugin have in common."""

from typing import Any, ClassVar, TypeVar

import attrs

T = TypeVar("T")

_OPERATIONAL = "worldatlas.operational"


class Component:
    """A named implementation of one stage.

    Hooks return classes. To take settings, make the class `attrs.frozen`: each field that has a
    default is a key in the metric's table, converted to the field's type and checked by its
    validator. Components of one metric that have a field of the same name share that key.
    """

    name: ClassVar[str]
    """What configuration calls it."""
    metric: ClassVar[str | None] = None
    """The metric that it serves, or None for any."""
    version: ClassVar[str] = "1"
    """Change it whenever the numbers change, so that stored ones are not used again."""


def operational(default: T, *, validator: Any = None) -> T:
    """Declare a setting that does not change the numbers: a device, a batch size, a location.

    Changing it reuses cached evidence and leaves a result official. Changing any other setting
    does neither.
    """
    return attrs.field(default=default, validator=validator, metadata={_OPERATIONAL: True})


def setting_fields(component: type) -> dict[str, "attrs.Attribute[Any]"]:
    """The settings that `component` takes, by key, with their types resolved."""
    if not attrs.has(component):
        return {}
    return {
        field.alias: field for field in attrs.fields(attrs.resolve_types(component)) if field.init
    }


def settings_of(component: Component, *, operational: bool = False) -> dict[str, Any]:
    """The values of a component's settings; the operational ones only on request."""
    return {
        key: getattr(component, field.name)
        for key, field in setting_fields(type(component)).items()
        if operational or not field.metadata.get(_OPERATIONAL)
    }
