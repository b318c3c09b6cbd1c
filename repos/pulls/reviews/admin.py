"""Reviews in the admin panel."""
