"""Reference systems for CLUE's tasks and for SNLI.

`recipes` says what each task feeds an encoder, `heads` scores the encoder's states, and
`training` is the loop. `runs` joins them. Reading files and evaluating need no PyTorch.
"""
