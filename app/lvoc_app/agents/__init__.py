"""Simulated participants that play through the same API as a browser."""

from lvoc_app.agents.player import Agent, Played, play
from lvoc_app.agents.roster import model_agents

__all__ = ["Agent", "Played", "model_agents", "play"]
