"""Work on a Ray cluster. Its nodes need flashgym installed, and get the games from the driver."""
