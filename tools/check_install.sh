#!/usr/bin/env bash
# Uses the installed package away from the checkout, which shows any file that its wheel lacks.
# Usage: check_install.sh [PACKAGE]
# PACKAGE is a wheel or a git+file:// address, and is installed into an empty environment.
# Without it, the active environment is checked.
set -euo pipefail
folder="$(mktemp -d)"
trap 'rm -rf "$folder"' EXIT
unset PYTHONPATH
if (($#)); then
    python3 -m venv "$folder/env"
    export PATH="$folder/env/bin:$PATH"
    pip install --quiet --no-compile "$1"
fi

cd "$folder"
pip check
python -c "import mottrack_plugin, sys; assert mottrack_plugin.__file__.startswith(sys.prefix)"

mottrack demo --out demo --iterations 40
mottrack report demo/scenes/test demo/results --out report.html
frames=(demo/scenes/test/*/img1/*)
mkdir clip
cp "${frames[@]:0:3}" clip
mottrack track clip --out tracked --video
test -f tracked/clip.txt -a -s tracked/clip.mp4
mottrack config relationtrack_demo --out mine.py
for config in relationtrack_demo mine.py; do
    mottrack train "$config" --data-root demo/scenes --work-dir "run-$config" --cfg-options \
        train_cfg.max_iters=2 val_dataloader.dataset.max_frames=2 log_level=WARNING
    test -s "run-$config/iter_2.pth"
done
echo "The install works."
