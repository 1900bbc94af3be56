"""Train and track briefly on a device, compare with the CPU, and print a report."""

import argparse

_MODELS = ("relationtrack_people", "relationtrack_mot17")
_FAILED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="such as cpu or cuda:0 (a GPU if there is one)")
    parser.add_argument(
        "--models", nargs="+", default=_MODELS, metavar="CONFIG", help=f"({', '.join(_MODELS)})"
    )


def run(args: argparse.Namespace) -> None:
    from ..apis.device_check import check_device, describe_machine
    from ..models.precision import usable_device

    device, failures = usable_device(args.device), 0
    print(*(f"- {name}: {value}" for name, value in describe_machine(device).items()), sep="\n")
    print("\n| Job | Precision | ms | CPU's ms | Difference | Result |\n" + "|---" * 6 + "|", flush=True)
    for each in check_device(device, args.models):
        failures += not each.passed
        verdict = "ok" if each.passed else f"FAILED {' '.join(each.error.split())}".strip()
        times = f"{1e3 * each.seconds:.1f} | {1e3 * each.cpu_seconds:.1f}"
        print(f"| {each.job} | {each.precision} | {times} | {each.difference:.2%} | {verdict} |", flush=True)
    print(f"\nChecks that failed: {failures}")
    if failures:
        raise SystemExit(_FAILED)
