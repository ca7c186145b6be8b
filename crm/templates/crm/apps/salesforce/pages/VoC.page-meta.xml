<?xml version="1.0" encoding="UTF-8"?>
<ApexPage xmlns="http://soap.sforce.com/2006/04/metadata">
  <apiVersion>64.0</apiVersion>
  <availableInTouch>true</availableInTouch>
  <label>VoC</label>
</ApexPage>
