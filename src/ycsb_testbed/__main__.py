from ycsb_testbed.cli import main

main()
