"""The shipped configs, installed as ``mottrack_plugin.configs``."""
