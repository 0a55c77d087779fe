terraform {
  required_version = ">= 1.6"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }
}

locals {
  region = regex("^[a-z-]+[0-9]+", var.zone)
}

provider "aws" {
  region              = local.region
  allowed_account_ids = var.account == null ? null : [var.account]

  default_tags {
    tags = {
      Project = "ycsb-testbed"
      Owner   = var.owner
      Expires = var.expires
    }
  }
}

data "aws_caller_identity" "current" {}
