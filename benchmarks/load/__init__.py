"""The servers that annotation_load.py drives, each as its own page's script would."""
