import pytest
import torch
from helpers import mottrack

from mottrack_plugin.apis import device_check

COMMAND = ("check-device", "--models", "relationtrack_demo")


def test_this_machine_passes_and_the_report_names_its_versions(capsys):
    assert mottrack(*COMMAND) == 0
    report = capsys.readouterr().out
    assert f"- torch: {torch.__version__.split('+')[0]}" in report and "Checks that failed: 0" in report
    jobs = [line.split(" | ")[0] for line in report.splitlines() if " | fp32 | " in line]
    assert len(set(jobs)) == 4 and "INFO" not in report


def test_wrong_values_and_errors_fail_and_the_other_checks_still_run(capsys, monkeypatch):
    def track(name, scene, device, precision):
        if precision == "fp16":
            raise RuntimeError("no kernel\nfor this")
        return torch.tensor([1.0 if precision == "fp32" else 1.2]).numpy(), 0.001

    monkeypatch.setattr(device_check, "_track", track)
    monkeypatch.setattr(device_check, "native_precisions", lambda device: ["fp32", "bf16", "fp16"])
    monkeypatch.setattr("mottrack_plugin.cli.check_device._MODELS", ())
    with pytest.raises(SystemExit, match="1"):
        mottrack("check-device")
    verdicts = [line.split(" | ", 4)[4] for line in capsys.readouterr().out.splitlines() if "| blstm" in line]
    assert verdicts == [
        "0.00% | ok |",
        "20.00% | FAILED |",
        "nan% | FAILED RuntimeError: no kernel for this |",
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [(("--device", "cuda:99"), "is not available"), (("--models", "blstm_mtp_mot17"), "RelationTrack")],
)
def test_bad_options_are_refused(options, cause, capsys):
    assert mottrack("check-device", *options) == 2
    assert cause in capsys.readouterr().err
