output "container" {
  description = "The container's name, for `docker logs` and `docker exec`."
  value       = docker_container.forge.name
}

output "volumes" {
  description = "The volumes that hold the data directory and the backups."
  value       = { data = docker_volume.data.name, backups = docker_volume.backups.name }
}
