"""Files and folders, at /contents and /readme."""
