"""The choices of a walk-forward run, checked once and kept for its updates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from comove._backend import BackendName, choose_backend
from comove.cleaning._returns import Rules
from comove.graph._settings import Settings
from comove.ica._infomax.likelihood import InfomaxOptions
from comove.ica._jade.options import JadeOptions
from comove.ica._options import Count, Options
from comove.io._options import Given
from comove.risk._estimation import FactorOptions
from comove.runtime._checks import check_choice

Method = Literal["jade", "infomax", "pca", "network", "factors"]
Step = int | Literal["weekly", "monthly"]

DECOMPOSITIONS: dict[str, type[Options]] = {
    each.method: each for each in (JadeOptions, InfomaxOptions, Options)
}
_DEFAULT: tuple[Method, ...] = ("jade", "network", "factors")


@dataclass(frozen=True)
class Plan:
    """``chosen`` holds the options that the caller gave for "jade", "network" and "factors"."""

    methods: tuple[Method, ...]
    window: int
    step: Step
    expanding: bool
    given: Given
    rules: Rules
    n_components: Count
    chosen: dict[str, Any]
    backend: BackendName

    def __post_init__(self) -> None:
        choose_backend(self.backend)
        for name, used in (
            ("jade", self.components),
            ("network", self.network),
            ("factors", self.factors),
        ):
            if self.chosen[name] and used is None:
                raise ValueError(f"{self.only} has no use for the options of {name}")

    @property
    def only(self) -> str:
        """The methods as a message gives them."""
        return f'only="{self.methods[0]}"' if len(self.methods) == 1 else f"only={[*self.methods]}"

    @property
    def components(self) -> Options | None:
        """The options of whichever decomposition runs."""
        kinds = [DECOMPOSITIONS[method] for method in self.methods if method in DECOMPOSITIONS]
        own = {"n_components": self.n_components, "progress": False}
        return self._options(kinds[0], "jade", own) if kinds else None

    @property
    def network(self) -> Settings | None:
        return self._options(Settings, "network", {}) if "network" in self.methods else None

    @property
    def factors(self) -> FactorOptions | None:
        return self._options(FactorOptions, "factors", {}) if "factors" in self.methods else None

    def _options(self, kind: Any, name: str, fixed: dict[str, Any]) -> Any:
        chosen, fixed = self.chosen[name], fixed | {"backend": self.backend, "workers": 1}
        if not isinstance(chosen, Mapping | None):
            raise ValueError(
                f"{name} must be a dict of options, not {chosen!r}; only= says what runs"
            )
        free = [field.name for field in fields(kind) if field.name not in fixed]
        for option in chosen or ():
            check_choice(option, f"each key of {name}", free)
        return kind(**fixed, **(chosen or {}))


def methods_of(only: Method | Sequence[Method] | None) -> tuple[Method, ...]:
    """The methods that ``only`` names, a decomposition first."""
    if only is None:
        return _DEFAULT
    names = only if isinstance(only, list | tuple) and only else [only]
    named: set[Any] = {check_choice(name, "only", Method) for name in names}
    if len(both := sorted(named & DECOMPOSITIONS.keys())) > 1:
        raise ValueError(
            f"only= can name one of {' and '.join(both)}, since each gives the sources"
        )
    order: tuple[Any, ...] = (*DECOMPOSITIONS, "network", "factors")
    return tuple(name for name in order if name in named)
