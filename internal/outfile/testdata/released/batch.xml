<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="plans" tests="1" failures="0" errors="0" skipped="0">
    <properties>
      <property name="folder" value="plans"></property>
      <property name="coverage" value="7 versions compared at depth files, 0 not"></property>
    </properties>
    <testcase classname="plans" name="delta:/lake/orders (orders-d2202403c5e8)">
      <system-out>7 versions compared</system-out>
    </testcase>
  </testsuite>
</testsuites>
