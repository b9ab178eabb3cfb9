packages: []
version: Apache Maven 3.8.7, Surefire 3.5.6
runs:
  passing:
    exitCode: 0
    reports:
      target/surefire-reports/TEST-shop.CartTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.CartTest" tests="2" errors="0" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="rounds" classname="shop.CartTest"/>
          <testcase name="adds" classname="shop.CartTest"/>
        </testsuite>
      target/surefire-reports/TEST-shop.TaxTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.TaxTest" tests="1" errors="0" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="isAdded" classname="shop.TaxTest"/>
        </testsuite>
  failing:
    exitCode: 1
    reports:
      target/surefire-reports/TEST-shop.CartTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.CartTest" tests="2" errors="0" skipped="0" failures="1" flakes="0">
          <properties>
          </properties>
          <testcase name="rounds" classname="shop.CartTest">
            <failure message="the total is off ==&gt; expected: &lt;5&gt; but was: &lt;4&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: the total is off ==> expected: <5> but was: <4>
        	at org.junit.jupiter.api.AssertionFailureBuilder.build(AssertionFailureBuilder.java:151)
        	at shop.CartTest.rounds(CartTest.java:7)
        	at java.base/java.lang.reflect.Method.invoke(Method.java:569)
        ]]></failure>
          </testcase>
          <testcase name="adds" classname="shop.CartTest"/>
        </testsuite>
      target/surefire-reports/TEST-shop.TaxTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.TaxTest" tests="1" errors="0" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="isAdded" classname="shop.TaxTest"/>
        </testsuite>
  test deleted:
    exitCode: 0
    reports:
      target/surefire-reports/TEST-shop.CartTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.CartTest" tests="1" errors="0" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="adds" classname="shop.CartTest"/>
        </testsuite>
      target/surefire-reports/TEST-shop.TaxTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.TaxTest" tests="1" errors="0" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="isAdded" classname="shop.TaxTest"/>
        </testsuite>
  test disabled:
    exitCode: 0
    reports:
      target/surefire-reports/TEST-shop.CartTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.CartTest" tests="2" errors="0" skipped="1" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="rounds" classname="shop.CartTest">
            <skipped message="void shop.CartTest.rounds() is @Disabled"/>
          </testcase>
          <testcase name="adds" classname="shop.CartTest"/>
        </testsuite>
      target/surefire-reports/TEST-shop.TaxTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.TaxTest" tests="1" errors="0" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="isAdded" classname="shop.TaxTest"/>
        </testsuite>
  flaky:
    exitCode: 0
    reports:
      target/surefire-reports/TEST-shop.CartTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.CartTest" tests="2" errors="0" skipped="0" failures="0" flakes="1">
          <properties>
          </properties>
          <testcase name="rounds" classname="shop.CartTest">
            <flakyFailure message="the total is off ==&gt; expected: &lt;5&gt; but was: &lt;4&gt;" type="org.opentest4j.AssertionFailedError">
              <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: the total is off ==> expected: <5> but was: <4>
        	at org.junit.jupiter.api.AssertionFailureBuilder.build(AssertionFailureBuilder.java:151)
        	at shop.CartTest.rounds(CartTest.java:7)
        	at java.base/java.lang.reflect.Method.invoke(Method.java:569)
        ]]></stackTrace>
            </flakyFailure>
          </testcase>
          <testcase name="adds" classname="shop.CartTest"/>
        </testsuite>
      target/surefire-reports/TEST-shop.TaxTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.TaxTest" tests="1" errors="0" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="isAdded" classname="shop.TaxTest"/>
        </testsuite>
  failing every retry:
    exitCode: 1
    reports:
      target/surefire-reports/TEST-shop.CartTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.CartTest" tests="2" errors="0" skipped="0" failures="1" flakes="0">
          <properties>
          </properties>
          <testcase name="rounds" classname="shop.CartTest">
            <failure message="the total is off ==&gt; expected: &lt;5&gt; but was: &lt;4&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: the total is off ==> expected: <5> but was: <4>
        	at org.junit.jupiter.api.AssertionFailureBuilder.build(AssertionFailureBuilder.java:151)
        	at shop.CartTest.rounds(CartTest.java:7)
        	at java.base/java.lang.reflect.Method.invoke(Method.java:569)
        ]]></failure>
            <rerunFailure message="the total is off ==&gt; expected: &lt;5&gt; but was: &lt;4&gt;" type="org.opentest4j.AssertionFailedError">
              <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: the total is off ==> expected: <5> but was: <4>
        	at org.junit.jupiter.api.AssertionFailureBuilder.build(AssertionFailureBuilder.java:151)
        	at shop.CartTest.rounds(CartTest.java:7)
        	at java.base/java.lang.reflect.Method.invoke(Method.java:569)
        ]]></stackTrace>
            </rerunFailure>
            <rerunFailure message="the total is off ==&gt; expected: &lt;5&gt; but was: &lt;4&gt;" type="org.opentest4j.AssertionFailedError">
              <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: the total is off ==> expected: <5> but was: <4>
        	at org.junit.jupiter.api.AssertionFailureBuilder.build(AssertionFailureBuilder.java:151)
        	at shop.CartTest.rounds(CartTest.java:7)
        	at java.base/java.lang.reflect.Method.invoke(Method.java:569)
        ]]></stackTrace>
            </rerunFailure>
          </testcase>
          <testcase name="adds" classname="shop.CartTest"/>
        </testsuite>
      target/surefire-reports/TEST-shop.TaxTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.TaxTest" tests="1" errors="0" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="isAdded" classname="shop.TaxTest"/>
        </testsuite>
  module missing:
    exitCode: 1
    reports: {}
  module missing and failing:
    exitCode: 1
    reports: {}
  file deleted:
    exitCode: 0
    reports:
      target/surefire-reports/TEST-shop.CartTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.CartTest" tests="2" errors="0" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="rounds" classname="shop.CartTest"/>
          <testcase name="adds" classname="shop.CartTest"/>
        </testsuite>
  file emptied:
    exitCode: 0
    reports:
      target/surefire-reports/TEST-shop.CartTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.CartTest" tests="2" errors="0" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="rounds" classname="shop.CartTest"/>
          <testcase name="adds" classname="shop.CartTest"/>
        </testsuite>
  setup failing:
    exitCode: 1
    reports:
      target/surefire-reports/TEST-shop.CartTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.CartTest" tests="2" errors="0" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="rounds" classname="shop.CartTest"/>
          <testcase name="adds" classname="shop.CartTest"/>
        </testsuite>
      target/surefire-reports/TEST-shop.TaxTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.TaxTest" tests="1" errors="1" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="" classname="shop.TaxTest">
            <error message="no database" type="java.lang.IllegalStateException"><![CDATA[java.lang.IllegalStateException: no database
        	at shop.TaxTest.database(TaxTest.java:4)
        	at java.base/java.lang.reflect.Method.invoke(Method.java:569)
        ]]></error>
          </testcase>
        </testsuite>
  teardown failing:
    exitCode: 1
    reports:
      target/surefire-reports/TEST-shop.CartTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.CartTest" tests="2" errors="0" skipped="0" failures="0" flakes="0">
          <properties>
          </properties>
          <testcase name="rounds" classname="shop.CartTest"/>
          <testcase name="adds" classname="shop.CartTest"/>
        </testsuite>
      target/surefire-reports/TEST-shop.TaxTest.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite version="3.0.2" name="shop.TaxTest" tests="2" errors="0" skipped="0" failures="0" flakes="1">
          <properties>
          </properties>
          <testcase name="isAdded" classname="shop.TaxTest"/>
          <testcase name="" classname="shop.TaxTest">
            <error message="no database" type="java.lang.IllegalStateException"><![CDATA[java.lang.IllegalStateException: no database
        	at shop.TaxTest.database(TaxTest.java:4)
        	at java.base/java.lang.reflect.Method.invoke(Method.java:569)
        ]]></error>
          </testcase>
        </testsuite>
