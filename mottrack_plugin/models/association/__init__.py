"""The learned tracker's network and its training objective."""
