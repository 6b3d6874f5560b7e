"""What makes a game a task: its manifest, actions, rewards and endings. It knows no machine."""
