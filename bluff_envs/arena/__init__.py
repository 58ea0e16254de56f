"""Matches, ratings, reports and replays."""
