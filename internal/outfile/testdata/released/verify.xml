<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="delta:/lake/orders" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="source" value="delta:/lake/orders (7 versions)"></property>
      <property name="target" value="iceberg:/lake/orders/_iceberg (7 versions)"></property>
      <property name="depth" value="files: metadata, and each data file&#39;s footer; rows were not digested"></property>
      <property name="scope" value="all, paired by xlate&#39;s stamps"></property>
      <property name="coverage" value="7 versions compared, 0 not; 6 footers read, 0 files decoded"></property>
      <property name="plan" value="57becc4c786d63ce"></property>
    </properties>
    <testcase classname="delta:/lake/orders" name="verdict at depth files">
