"""From files, downloads and frames in any layout to a wide table of prices."""
