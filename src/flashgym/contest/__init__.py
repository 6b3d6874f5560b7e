"""Contests by the Retro Contest's rules, with scores that can be verified."""

from flashgym.contest.remote import BudgetSpent, RemoteEnv, make

__all__ = ["BudgetSpent", "RemoteEnv", "make"]
