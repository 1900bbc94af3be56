#!/usr/bin/env bash
# Installs a wheel or a git+file:// address into an empty environment, and uses it away from the checkout.
# Usage: check_install.sh PACKAGE
set -euo pipefail
constraints="$(realpath "$(dirname "$0")/../constraints.txt")"
folder="$(mktemp -d)"
trap 'rm -rf "$folder"' EXIT
python3 -m venv "$folder/env"
"$folder/env/bin/pip" install --quiet --no-compile -c "$constraints" "$1"

cd "$folder"
unset PYTHONPATH
export PATH="$folder/env/bin:$PATH"
pip check
python -c "import mottrack_plugin, sys; assert mottrack_plugin.__file__.startswith(sys.prefix)"

mottrack demo --out demo --iterations 40
mottrack report demo/scenes/test demo/results --out report.html
python - <<'PYTHON'
from itertools import islice
from pathlib import Path
from mottrack_plugin.formats.video import Video, writing_video
with writing_video(Path("clip.mp4"), 15) as write:
    for image in islice(Video.open(min(Path("demo/results").glob("*.mp4"))), 3):
        write(image)
PYTHON
mottrack track clip.mp4 --out tracked --video
test -f tracked/clip.txt -a -s tracked/clip.mp4
mottrack config relationtrack_demo --out mine.py
for config in relationtrack_demo mine.py; do
    mottrack train "$config" --data-root demo/scenes --work-dir "run-$config" --cfg-options \
        train_cfg.max_iters=2 val_dataloader.dataset.max_frames=2 log_level=WARNING
    test -s "run-$config/iter_2.pth"
done
echo "The install works."
