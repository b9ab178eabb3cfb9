packages:
  - go-nocgo=1.26.3
  - gotest.tools/gotestsum@v1.13.0
version: go version go1.26.3 linux/amd64
runs:
  passing:
    exitCode: 0
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="4" failures="0" errors="0">
        	<testsuite tests="3" failures="0" name="shop/cart">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/cart" name="TestAdds"></testcase>
        		<testcase classname="shop/cart" name="TestRounds/to_$5"></testcase>
        		<testcase classname="shop/cart" name="TestRounds"></testcase>
        	</testsuite>
        	<testsuite tests="1" failures="0" name="shop/tax">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/tax" name="TestIsAdded"></testcase>
        	</testsuite>
        </testsuites>
  failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="4" failures="2" errors="0">
        	<testsuite tests="3" failures="2" name="shop/cart">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/cart" name="TestRounds/to_$5">
        			<failure message="Failed" type="">=== RUN   TestRounds/to_$5&#xA;    cart_test.go:5: the total is off&#xA;--- FAIL: TestRounds/to_$5 (0.00s)&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/cart" name="TestRounds">
        			<failure message="Failed" type="">=== RUN   TestRounds&#xA;--- FAIL: TestRounds (0.00s)&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/cart" name="TestAdds"></testcase>
        	</testsuite>
        	<testsuite tests="1" failures="0" name="shop/tax">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/tax" name="TestIsAdded"></testcase>
        	</testsuite>
        </testsuites>
  test deleted:
    exitCode: 0
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="2" failures="0" errors="0">
        	<testsuite tests="1" failures="0" name="shop/cart">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/cart" name="TestAdds"></testcase>
        	</testsuite>
        	<testsuite tests="1" failures="0" name="shop/tax">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/tax" name="TestIsAdded"></testcase>
        	</testsuite>
        </testsuites>
  test disabled:
    exitCode: 0
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="4" failures="0" errors="0">
        	<testsuite tests="3" failures="0" skipped="1" name="shop/cart">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/cart" name="TestRounds/to_$5">
        			<skipped message="=== RUN   TestRounds/to_$5&#xA;    cart_test.go:5: &#xA;--- SKIP: TestRounds/to_$5 (0.00s)&#xA;"></skipped>
        		</testcase>
        		<testcase classname="shop/cart" name="TestAdds"></testcase>
        		<testcase classname="shop/cart" name="TestRounds"></testcase>
        	</testsuite>
        	<testsuite tests="1" failures="0" name="shop/tax">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/tax" name="TestIsAdded"></testcase>
        	</testsuite>
        </testsuites>
  flaky:
    exitCode: 0
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="6" failures="2" errors="0">
        	<testsuite tests="5" failures="2" name="shop/cart">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/cart" name="TestRounds/to_$5">
        			<failure message="Failed" type="">=== RUN   TestRounds/to_$5&#xA;    cart_test.go:5: the total is off&#xA;--- FAIL: TestRounds/to_$5 (0.00s)&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/cart" name="TestRounds">
        			<failure message="Failed" type="">=== RUN   TestRounds&#xA;--- FAIL: TestRounds (0.00s)&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/cart" name="TestAdds"></testcase>
        		<testcase classname="shop/cart" name="TestRounds/to_$5"></testcase>
        		<testcase classname="shop/cart" name="TestRounds"></testcase>
        	</testsuite>
        	<testsuite tests="1" failures="0" name="shop/tax">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/tax" name="TestIsAdded"></testcase>
        	</testsuite>
        </testsuites>
  failing every retry:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="8" failures="6" errors="0">
        	<testsuite tests="7" failures="6" name="shop/cart">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/cart" name="TestRounds/to_$5">
        			<failure message="Failed" type="">=== RUN   TestRounds/to_$5&#xA;    cart_test.go:5: the total is off&#xA;--- FAIL: TestRounds/to_$5 (0.00s)&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/cart" name="TestRounds">
        			<failure message="Failed" type="">=== RUN   TestRounds&#xA;--- FAIL: TestRounds (0.00s)&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/cart" name="TestRounds/to_$5">
        			<failure message="Failed" type="">=== RUN   TestRounds/to_$5&#xA;    cart_test.go:5: the total is off&#xA;--- FAIL: TestRounds/to_$5 (0.00s)&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/cart" name="TestRounds">
        			<failure message="Failed" type="">=== RUN   TestRounds&#xA;--- FAIL: TestRounds (0.00s)&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/cart" name="TestRounds/to_$5">
        			<failure message="Failed" type="">=== RUN   TestRounds/to_$5&#xA;    cart_test.go:5: the total is off&#xA;--- FAIL: TestRounds/to_$5 (0.00s)&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/cart" name="TestRounds">
        			<failure message="Failed" type="">=== RUN   TestRounds&#xA;--- FAIL: TestRounds (0.00s)&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/cart" name="TestAdds"></testcase>
        	</testsuite>
        	<testsuite tests="1" failures="0" name="shop/tax">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/tax" name="TestIsAdded"></testcase>
        	</testsuite>
        </testsuites>
  module missing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="3" failures="1" errors="1">
        	<testsuite tests="0" failures="0" name="">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        	</testsuite>
        	<testsuite tests="3" failures="0" name="shop/cart">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/cart" name="TestAdds"></testcase>
        		<testcase classname="shop/cart" name="TestRounds/to_$5"></testcase>
        		<testcase classname="shop/cart" name="TestRounds"></testcase>
        	</testsuite>
        	<testsuite tests="0" failures="0" name="shop/tax">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="" name="TestMain">
        			<failure message="Failed" type="">FAIL&#x9;shop/tax [build failed]&#xA;</failure>
        		</testcase>
        	</testsuite>
        </testsuites>
  module missing and failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="3" failures="3" errors="1">
        	<testsuite tests="0" failures="0" name="">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        	</testsuite>
        	<testsuite tests="3" failures="2" name="shop/cart">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/cart" name="TestRounds/to_$5">
        			<failure message="Failed" type="">=== RUN   TestRounds/to_$5&#xA;    cart_test.go:5: the total is off&#xA;--- FAIL: TestRounds/to_$5 (0.00s)&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/cart" name="TestRounds">
        			<failure message="Failed" type="">=== RUN   TestRounds&#xA;--- FAIL: TestRounds (0.00s)&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/cart" name="TestAdds"></testcase>
        	</testsuite>
        	<testsuite tests="0" failures="0" name="shop/tax">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="" name="TestMain">
        			<failure message="Failed" type="">FAIL&#x9;shop/tax [build failed]&#xA;</failure>
        		</testcase>
        	</testsuite>
        </testsuites>
  file deleted:
    exitCode: 0
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="3" failures="0" errors="0">
        	<testsuite tests="3" failures="0" name="shop/cart">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/cart" name="TestAdds"></testcase>
        		<testcase classname="shop/cart" name="TestRounds/to_$5"></testcase>
        		<testcase classname="shop/cart" name="TestRounds"></testcase>
        	</testsuite>
        	<testsuite tests="0" failures="0" name="shop/tax">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        	</testsuite>
        </testsuites>
  setup failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="3" failures="1" errors="0">
        	<testsuite tests="3" failures="0" name="shop/cart">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/cart" name="TestAdds"></testcase>
        		<testcase classname="shop/cart" name="TestRounds/to_$5"></testcase>
        		<testcase classname="shop/cart" name="TestRounds"></testcase>
        	</testsuite>
        	<testsuite tests="0" failures="0" name="shop/tax">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="" name="TestMain">
        			<failure message="Failed" type="">panic: no database&#xA;&#xA;goroutine 1 [running]:&#xA;shop/tax.TestMain(...)&#xA;&#x9;/the/project/tax/tax_test.go:3&#xA;main.main()&#xA;&#x9;_testmain.go:48 +0xaa&#xA;FAIL&#x9;shop/tax&#x9;0.009s&#xA;</failure>
        		</testcase>
        	</testsuite>
        </testsuites>
  teardown failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="4" failures="1" errors="0">
        	<testsuite tests="3" failures="0" name="shop/cart">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="shop/cart" name="TestAdds"></testcase>
        		<testcase classname="shop/cart" name="TestRounds/to_$5"></testcase>
        		<testcase classname="shop/cart" name="TestRounds"></testcase>
        	</testsuite>
        	<testsuite tests="1" failures="0" name="shop/tax">
        		<properties>
        			<property name="go.version" value="go1.26.3 linux/amd64"></property>
        		</properties>
        		<testcase classname="" name="TestMain">
        			<failure message="Failed" type="">PASS&#xA;FAIL&#x9;shop/tax&#x9;0.011s&#xA;</failure>
        		</testcase>
        		<testcase classname="shop/tax" name="TestIsAdded"></testcase>
        	</testsuite>
        </testsuites>
