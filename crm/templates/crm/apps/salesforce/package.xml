<?xml version="1.0" encoding="UTF-8"?>
<Package xmlns="http://soap.sforce.com/2006/04/metadata">
  <types>
    <members>VoC</members>
    <name>ApexPage</name>
  </types>
  <version>64.0</version>
</Package>
