"""What all named, configurable parts of a plugin have in common."""

import inspect
import sys
from types import SimpleNamespace
from typing import Any, ClassVar, TypeVar, get_type_hints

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
    """The metric or the kind of evidence that it serves, or None for any."""
    version: ClassVar[str] = "1"
    """Change it whenever the numbers change, so that stored ones are not used again."""


def operational(default: T, *, validator: Any = None) -> T:
    """Declare a setting that does not change the numbers: a device, a batch size, a location.

    Changing it reuses cached evidence and leaves a result official. Changing any other setting
    does neither.
    """
    return attrs.field(default=default, validator=validator, metadata={_OPERATIONAL: True})


def init_fields(cls: type) -> dict[str, "attrs.Attribute[Any]"]:
    """The fields that `cls` is made from, by keyword. For a component they are its settings."""
    fields = attrs.fields(cls) if attrs.has(cls) else ()
    return {field.alias: field for field in fields if field.init}


def field_type(cls: type, field: "attrs.Attribute[Any]") -> Any:
    """Resolve one field's annotation. Others may name types that only a type checker imports."""
    owner = next((c for c in cls.__mro__ if field.name in inspect.get_annotations(c)), cls)
    holder = SimpleNamespace(__annotations__={field.name: field.type or Any})
    return get_type_hints(holder, vars(sys.modules[owner.__module__]))[field.name]


def settings_of(component: Component, *, operational: bool = False) -> dict[str, Any]:
    """The values of a component's settings; the operational ones only on request."""
    return {
        key: getattr(component, field.name)
        for key, field in init_fields(type(component)).items()
        if operational or not field.metadata.get(_OPERATIONAL)
    }
