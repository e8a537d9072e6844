"""Other tools' files. Each reader gives an `Export`, and `recognition` picks the reader."""
