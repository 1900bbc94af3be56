"""Leaderboard zips: what each must hold, packing one, and checking one."""
