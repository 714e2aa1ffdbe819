"""The rules of the WorldAtlas benchmark's own leaderboard."""
