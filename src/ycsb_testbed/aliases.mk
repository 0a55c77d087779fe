# Thin aliases of the `testbed` command:
#
#   make load-100m run-1m [SYSTEMS=a,b] [INVENTORY=file] [WORKDIR=dir] [ARGS='more options']

TESTBED ?= testbed
RESULTS ?= results/latest

# Paths and names reach the shell through the environment, so that they stay text.
unexport SYSTEMS INVENTORY WORKDIR RESULTS
export testbed_make_systems := $(value SYSTEMS)
export testbed_make_inventory := $(value INVENTORY)
export testbed_make_workdir := $(value WORKDIR)
export testbed_make_results := $(value RESULTS)
hosts = $(if $(value INVENTORY),--inventory "$$testbed_make_inventory")
options = $(hosts) $(if $(value SYSTEMS),--systems "$$testbed_make_systems") \
	$(if $(value WORKDIR),--workdir "$$testbed_make_workdir") $(ARGS)

.NOTPARALLEL:
.PHONY: help demo capacity crash report doctor clean status resume stop cloud-up cloud-down always

help:
	@echo "make demo | load-COUNT run-COUNT | study-NAME | capacity | crash | report | doctor | status | resume | stop | clean"
	@echo "     [SYSTEMS=a,b] [INVENTORY=file] [WORKDIR=dir] [ARGS='more options']"

demo: $(SETUP)
	@$(TESTBED) load 200k $(options)
	@$(TESTBED) run 400k $(options)

load-%: $(SETUP) always
	@$(TESTBED) load $* $(options)

run-%: $(SETUP) always
	@$(TESTBED) run $* $(options)

study-%: $(SETUP) always
	@$(TESTBED) study $* $(options)

capacity crash: $(SETUP)
	@$(TESTBED) $@ $(options)

report: $(SETUP)
	@$(TESTBED) report "$$testbed_make_results" $(ARGS)

doctor: $(SETUP)
	@$(TESTBED) doctor $(options)

# A variable that was typed is passed on even if it is empty, so that the command refuses it and does not remove all.
typed = $(if $(filter command,$(origin $1)),$2 "$$testbed_make_$3")
clean: $(SETUP)
	@$(TESTBED) clean $(call typed,RESULTS,--results,results) $(call typed,SYSTEMS,--systems,systems) \
		$(call typed,WORKDIR,--workdir,workdir) $(options)

status resume stop: $(SETUP)
	@$(TESTBED) $@ $(hosts) $(ARGS)

cloud-up cloud-down: $(SETUP)
	@$(TESTBED) $(subst -, ,$@) $(ARGS)
