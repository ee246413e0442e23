"""Layers and stock networks: functions that declare sites, as any hand-written model does."""

from dubito._core.nn import *  # noqa: F403
