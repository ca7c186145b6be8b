from voc_site.cli import main

main()
