"""What the scorer does in a cluster: signs people and Jobs in, and starts and deletes Jobs for runners."""
