"""The options that ``train`` and ``test`` share."""

import argparse
import os
from pathlib import Path

from mmengine.config import Config, DictAction


def add_runner_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or a shipped config's name")
    parser.add_argument("--work-dir", type=Path, help="for logs, checkpoints and results (work_dirs/CONFIG)")
    parser.add_argument("--data-root", type=Path, help="the dataset as downloaded, for every dataloader")
    parser.add_argument("--amp", action="store_true", help="use mixed precision")
    parser.add_argument(
        "--cfg-options", nargs="+", action=DictAction, metavar="K=V", help="change the config"
    )
    parser.add_argument("--launcher", choices=["none", "pytorch", "slurm", "mpi"], default="none")
    parser.add_argument("--local-rank", "--local_rank", type=int, default=0, help=argparse.SUPPRESS)


def config_from(args: argparse.Namespace) -> Config:
    from ..apis.running import prepare_config

    os.environ.setdefault("LOCAL_RANK", str(args.local_rank))
    return prepare_config(args.config, args.work_dir, args.data_root, args.cfg_options, args.launcher)
