"""What `power` shows."""

from marterdsl.render.blocks import Block, Cell, Heading, Table, Text, fields
from marterdsl.results.power import ModelPower, PowerResult, Rate, SizePower

MOST_QUANTITIES = 12
_SIZE = ["participants", "sessions", "replicates"]
_RATES = ["gof_rejects", "versus_parent_rejects", "best_aic", "best_bic"]
_TIES = ["tied_aic", "tied_bic"]
_RECOVERY = ["truth", "mean", "bias", "bias_se", "rmse"]


def blocks(result: PowerResult) -> list[Block]:
    varied = [name for name in _SIZE if len({getattr(size, name) for size in result.results}) > 1]
    varied = varied or ["sessions"]
    constant = ", ".join(
        f"{name} {getattr(result.results[0], name):,}" for name in _SIZE if name not in varied
    )
    each = f"each size ({constant})" if constant else "each size"
    shown: list[Block] = [
        Heading(f"Power, with {result.model} as the truth"),
        Text(f"{result.studies:,} simulated studies of {each}. Seed {result.seed}."),
        _shares(result, varied),
    ]
    if (recovery := _recovery(result, varied)).rows:
        shown.append(recovery)
    for size, model in _cases(result):
        if model.failed:
            at = f"{size.participants} x {size.sessions} sessions"
            text = f"{model.model} at {at}: {model.failed} failed fits are left out."
            shown.append(Text(f"{text} The first: {model.failure}.", "warning"))
    return shown


def _shares(result: PowerResult, varied: list[str]) -> Table:
    any_tie = any(model.tied for _, model in _cases(result))
    rows = [
        [*fields(size, varied), model.model, *map(_spelt, _rates(model, _RATES + _TIES * any_tie))]
        for size, model in _cases(result)
    ]
    header = [*varied, "model", "fit rejected", "rejected v. parent", "best by AIC", "best by BIC"]
    note = f"Tests at {result.alpha:g}. Monte Carlo standard errors are in brackets."
    if any_tie:
        header += ["tied by AIC", "tied by BIC"]
        note += " A tie is a win for no model. Those that differ only by inequalities always tie."
    return Table("Share of studies", header, rows, note=note).without_blank_columns()


def _recovery(result: PowerResult, varied: list[str]) -> Table:
    rows: list[list[Cell]] = []
    for size, model in _cases(result):
        names = [name for name in model.recovery if not name.startswith(("move[", "stay["))]
        for name in names[:MOST_QUANTITIES]:
            found = model.recovery[name]
            numbers = [*fields(found, ["truth", "bias", "bias_se", "rmse"]), _spelt(found.coverage)]
            rows.append([*fields(size, varied), model.model, name, *numbers])
    header = [*varied, "model", "quantity", "truth", "bias", "its se", "RMSE", "coverage"]
    note = "Coverage is that of the 95% intervals. --csv --table recovery has every quantity."
    return Table("Recovery", header, rows, note=note)


def tidy(result: PowerResult) -> dict[str, Table]:
    rates: list[list[Cell]] = []
    recovery: list[list[Cell]] = []
    for size, model in _cases(result):
        lead = [*fields(size, _SIZE), model.model]
        rates.append([*lead, *_numbers(*_rates(model, _RATES)), model.failed])
        rates[-1] += _numbers(*_rates(model, _TIES))
        recovery += [
            [*lead, name, *fields(found, _RECOVERY), *_numbers(found.coverage)]
            for name, found in model.recovery.items()
        ]
    of_rates = [*_with_errors(_RATES), "failed", *_with_errors(_TIES)]
    of_recovery = ["quantity", *_RECOVERY, "coverage", "coverage_se"]
    return {
        "rates": Table("Rates", [*_SIZE, "model", *of_rates], rates),
        "recovery": Table("Recovery", [*_SIZE, "model", *of_recovery], recovery),
    }


def _cases(result: PowerResult) -> list[tuple[SizePower, ModelPower]]:
    return [(size, model) for size in result.results for model in size.models]


def _rates(model: ModelPower, names: list[str]) -> list[Rate | None]:
    return [getattr(model, name) for name in names]


def _spelt(rate: Rate | None) -> str | None:
    return f"{rate.rate:.3f} ({rate.se:.3f})" if rate else None


def _numbers(*rates: Rate | None) -> list[Cell]:
    return [cell for rate in rates for cell in ([rate.rate, rate.se] if rate else [None, None])]


def _with_errors(names: list[str]) -> list[str]:
    return [f"{name}{suffix}" for name in names for suffix in ("", "_se")]
