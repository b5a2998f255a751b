"""What `power` shows."""

from marterdsl.render.blocks import Block, Cell, Heading, Table, Text
from marterdsl.results.power import ModelPower, PowerResult, Rate, SizePower

MOST_QUANTITIES = 12
_SIZE = ["participants", "sessions", "replicates"]


def blocks(result: PowerResult) -> list[Block]:
    varied = [name for name in _SIZE if len({getattr(size, name) for size in result.results}) > 1]
    varied = varied or ["sessions"]
    constant = ", ".join(
        f"{name} {getattr(result.results[0], name):,}" for name in _SIZE if name not in varied
    )
    cases = [(size, model) for size in result.results for model in size.models]
    rates = [
        [*_size(size, varied), model.model, *map(_spelt, _rates(model))] for size, model in cases
    ]
    header = [*varied, "model", "fit rejected", "rejected v. parent", "best by AIC", "best by BIC"]
    kept = [at for at in range(len(header)) if any(row[at] for row in rates)]
    note = f"Tests at {result.alpha:g}. Monte Carlo standard errors are in brackets."
    shown: list[Block] = [
        Heading(f"Power, with {result.model} as the truth"),
        Text(
            f"{result.studies:,} simulated studies of each size"
            + (f" ({constant})" if constant else "")
            + f". Seed {result.seed}."
        ),
        Table(
            "Share of studies",
            [header[at] for at in kept],
            [[row[at] for at in kept] for row in rates],
            note=note,
        ),
    ]
    recovery = [
        [
            *_size(size, varied),
            model.model,
            name,
            r.truth,
            r.bias,
            r.bias_se,
            r.rmse,
            _spelt(r.coverage),
        ]
        for size, model in cases
        for name, r in [
            (n, r) for n, r in model.recovery.items() if not n.startswith(("move[", "stay["))
        ][:MOST_QUANTITIES]
    ]
    if recovery:
        header = [*varied, "model", "quantity", "truth", "bias", "its se", "RMSE", "coverage"]
        note = "Coverage is that of the 95% intervals. --csv --table recovery has every quantity."
        shown.append(Table("Recovery", header, recovery, note=note))
    for size, model in cases:
        if model.failed:
            at = f"{size.participants} x {size.sessions} sessions"
            text = f"{model.model} at {at}: {model.failed} failed fits are left out."
            shown.append(Text(f"{text} The first: {model.failure}.", "warning"))
    return shown


def tidy(result: PowerResult) -> dict[str, Table]:
    cases = [(size, model) for size in result.results for model in size.models]
    names = ["gof_rejects", "versus_parent_rejects", "best_aic", "best_bic"]
    rates = [
        [
            *_size(size, _SIZE),
            model.model,
            *(x for rate in _rates(model) for x in _numbers(rate)),
            model.failed,
        ]
        for size, model in cases
    ]
    recovery = [
        [
            *_size(size, _SIZE),
            model.model,
            name,
            r.truth,
            r.mean,
            r.bias,
            r.bias_se,
            r.rmse,
            *_numbers(r.coverage),
        ]
        for size, model in cases
        for name, r in model.recovery.items()
    ]
    of_rates = [*(f"{name}{suffix}" for name in names for suffix in ("", "_se")), "failed"]
    of_recovery = [
        "quantity",
        "truth",
        "mean",
        "bias",
        "bias_se",
        "rmse",
        "coverage",
        "coverage_se",
    ]
    return {
        "rates": Table("Rates", [*_SIZE, "model", *of_rates], rates),
        "recovery": Table("Recovery", [*_SIZE, "model", *of_recovery], recovery),
    }


def _size(size: SizePower, names: list[str]) -> list[Cell]:
    return [getattr(size, name) for name in names]


def _rates(model: ModelPower) -> list[Rate | None]:
    return [model.gof_rejects, model.versus_parent_rejects, model.best_aic, model.best_bic]


def _spelt(rate: Rate | None) -> str | None:
    return f"{rate.rate:.3f} ({rate.se:.3f})" if rate else None


def _numbers(rate: Rate | None) -> list[Cell]:
    return [rate.rate, rate.se] if rate else [None, None]
