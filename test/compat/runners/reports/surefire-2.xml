<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.156" tests="8" errors="2" skipped="1" failures="3">
  <properties>
    <property name="file.encoding" value="UTF-8"/>
    <property name="java.version" value="17.0.15"/>
  </properties>
  <testcase name="rounds" classname="shop.CartTest" time="0.052">
    <failure message="a &lt; b expected:&lt;1&gt; but was:&lt;2&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: a < b expected:<1> but was:<2>
	at shop.CartTest.rounds(CartTest.java:4)
]]></failure>
    <rerunFailure message="a &lt; b expected:&lt;1&gt; but was:&lt;2&gt;" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: a < b expected:<1> but was:<2>
	at shop.CartTest.rounds(CartTest.java:4)
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="discounts" classname="shop.CartTest" time="0">
    <skipped message="later"/>
  </testcase>
  <testcase name="adds" classname="shop.CartTest" time="0.001"/>
  <testcase name="flaky" classname="shop.CartTest" time="0.001">
    <flakyFailure type="java.lang.AssertionError">
      <stackTrace>java.lang.AssertionError
	at shop.CartTest.flaky(CartTest.java:6)
</stackTrace>
    </flakyFailure>
  </testcase>
  <testcase name="crashes" classname="shop.CartTest" time="0">
    <error message="no cart" type="java.lang.IllegalStateException">java.lang.IllegalStateException: no cart
	at shop.CartTest.crashes(CartTest.java:5)
</error>
    <rerunError message="no cart" type="java.lang.IllegalStateException">
      <stackTrace>java.lang.IllegalStateException: no cart
	at shop.CartTest.crashes(CartTest.java:5)
</stackTrace>
    </rerunError>
  </testcase>
</testsuite>
