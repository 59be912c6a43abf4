"""The maths by hand, written to be read: tensor algebra only, with no autograd and no `torch.nn`.

`tercet verify` checks each function against PyTorch.
"""
