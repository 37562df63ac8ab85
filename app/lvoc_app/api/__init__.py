"""The JSON API that browsers and agents share."""
