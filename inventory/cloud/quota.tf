# `testbed cloud up` reads the quota from the plan. Inside a check, a failure to read it is only a warning.
check "vcpu_quota" {
  data "aws_servicequotas_service_quota" "standard" {
    provider     = aws.impatient
    service_code = "ec2"
    quota_code   = "L-1216C47A" # Running On-Demand Standard (A, C, D, H, I, M, R, T, Z) instances
  }

  assert {
    condition     = data.aws_servicequotas_service_quota.standard.value > 0
    error_message = "The account may run no standard instances in this region."
  }
}

# The usual 25 attempts would take an hour where Service Quotas does not answer.
provider "aws" {
  alias       = "impatient"
  region      = local.region
  max_retries = 2
}
