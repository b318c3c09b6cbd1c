# docs/reference/limits.md explains each of these.

variable "push_slots" {
  description = "Pushes that git receives at once."
  type        = number
  default     = 5
  validation {
    condition     = can(regex("^[1-9][0-9]{0,8}$", var.push_slots))
    error_message = "push_slots must be a whole number of 1 or more."
  }
}

variable "fetch_slots" {
  description = "Packs that git makes at once."
  type        = number
  default     = 5
  validation {
    condition     = can(regex("^[1-9][0-9]{0,8}$", var.fetch_slots))
    error_message = "fetch_slots must be a whole number of 1 or more."
  }
}

variable "web_slots" {
  description = "Requests for pages and the API at once."
  type        = number
  default     = 100
  validation {
    condition     = can(regex("^[1-9][0-9]{0,8}$", var.web_slots))
    error_message = "web_slots must be a whole number of 1 or more."
  }
}

variable "rate_anonymous" {
  description = "API calls without a token, for each address."
  type        = string
  default     = "10/5s"
  validation {
    condition     = can(regex("^(off|[1-9][0-9]{0,8}/([1-9][0-9]{0,5})?[smhd])$", var.rate_anonymous))
    error_message = "rate_anonymous must be a rate such as 600/m or 10/5s, or off."
  }
}

variable "rate_pages" {
  description = "Anonymous pages and git requests, for each address."
  type        = string
  default     = "600/m"
  validation {
    condition     = can(regex("^(off|[1-9][0-9]{0,8}/([1-9][0-9]{0,5})?[smhd])$", var.rate_pages))
    error_message = "rate_pages must be a rate such as 600/m or 10/5s, or off."
  }
}

variable "rate_user" {
  description = "All requests of one account."
  type        = string
  default     = "6000/m"
  validation {
    condition     = can(regex("^(off|[1-9][0-9]{0,8}/([1-9][0-9]{0,5})?[smhd])$", var.rate_user))
    error_message = "rate_user must be a rate such as 600/m or 10/5s, or off."
  }
}

variable "drain_seconds" {
  description = "How long running pushes and clones get to finish when the container stops."
  type        = number
  default     = 300
  validation {
    condition     = can(regex("^[1-9][0-9]{0,8}$", var.drain_seconds))
    error_message = "drain_seconds must be a whole number of 1 or more."
  }
}

variable "memory_mib" {
  description = "The container's memory. The default is the budget with every lane full."
  type        = number
  default     = 8192
  validation {
    condition     = var.memory_mib >= 1024 && floor(var.memory_mib) == var.memory_mib
    error_message = "memory_mib must be a whole number of 1024 or more."
  }
}

variable "cpus" {
  description = "The processors that the container may use."
  type        = number
  default     = 2
  validation {
    condition     = var.cpus > 0
    error_message = "cpus must be more than 0."
  }
}
