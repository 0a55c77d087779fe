# `testbed cloud up` holds the defaults and the help of these, and checks their values.

variable "zone" { type = string }
variable "ssh_from" { type = list(string) }
variable "public_key" { type = string }
variable "owner" { type = string }
variable "expires" { type = string }
variable "os" { type = string }
variable "data_type" { type = string }
variable "client_type" { type = string }
variable "clients" { type = number }
variable "volume_type" { type = string }
variable "volume_gib" { type = number }
variable "volume_iops" { type = number }
variable "volume_mibps" { type = number }
variable "fstype" { type = string }

variable "account" {
  description = "The only account to act in. In any other, a destroy would find nothing and report success."
  type        = string
  default     = null
}
