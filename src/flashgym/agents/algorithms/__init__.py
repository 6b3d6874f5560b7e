"""The learning algorithms, and the networks and buffers that they use."""
