"""Item Response Theory: estimation, diagnostics, the retention loop and scoring."""
