packages:
  - go-nocgo=1.26.3
  - github.com/jstemmer/go-junit-report/v2@v2.1.0
version: go version go1.26.3 linux/amd64
runs:
  passing:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="4">
        	<testsuite name="shop/cart" tests="3" failures="0" errors="0" id="0">
        		<testcase name="TestAdds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds/to_$5" classname="shop/cart"></testcase>
        	</testsuite>
        	<testsuite name="shop/tax" tests="1" failures="0" errors="0" id="1">
        		<testcase name="TestIsAdded" classname="shop/tax"></testcase>
        	</testsuite>
        </testsuites>
  failing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="4" failures="2">
        	<testsuite name="shop/cart" tests="3" failures="2" errors="0" id="0">
        		<testcase name="TestAdds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds" classname="shop/cart">
        			<failure message="Failed"></failure>
        		</testcase>
        		<testcase name="TestRounds/to_$5" classname="shop/cart">
        			<failure message="Failed"><![CDATA[    cart_test.go:5: the total is off]]></failure>
        		</testcase>
        	</testsuite>
        	<testsuite name="shop/tax" tests="1" failures="0" errors="0" id="1">
        		<testcase name="TestIsAdded" classname="shop/tax"></testcase>
        	</testsuite>
        </testsuites>
  test deleted:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="2">
        	<testsuite name="shop/cart" tests="1" failures="0" errors="0" id="0">
        		<testcase name="TestAdds" classname="shop/cart"></testcase>
        	</testsuite>
        	<testsuite name="shop/tax" tests="1" failures="0" errors="0" id="1">
        		<testcase name="TestIsAdded" classname="shop/tax"></testcase>
        	</testsuite>
        </testsuites>
  test disabled:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="4" skipped="1">
        	<testsuite name="shop/cart" tests="3" failures="0" errors="0" id="0" skipped="1">
        		<testcase name="TestAdds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds/to_$5" classname="shop/cart">
        			<skipped message="Skipped"><![CDATA[    cart_test.go:5: ]]></skipped>
        		</testcase>
        	</testsuite>
        	<testsuite name="shop/tax" tests="1" failures="0" errors="0" id="1">
        		<testcase name="TestIsAdded" classname="shop/tax"></testcase>
        	</testsuite>
        </testsuites>
  module missing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="4" errors="1">
        	<testsuite name="shop/cart" tests="3" failures="0" errors="0" id="0">
        		<testcase name="TestAdds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds/to_$5" classname="shop/cart"></testcase>
        	</testsuite>
        	<testsuite name="shop/tax" tests="1" failures="0" errors="1" id="1">
        		<testcase name="[build failed]" classname="shop/tax">
        			<error message="Build error"><![CDATA[tax/tax_test.go:4:38: undefined: rate]]></error>
        		</testcase>
        	</testsuite>
        </testsuites>
  module missing and failing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="4" errors="1" failures="2">
        	<testsuite name="shop/cart" tests="3" failures="2" errors="0" id="0">
        		<testcase name="TestAdds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds" classname="shop/cart">
        			<failure message="Failed"></failure>
        		</testcase>
        		<testcase name="TestRounds/to_$5" classname="shop/cart">
        			<failure message="Failed"><![CDATA[    cart_test.go:5: the total is off]]></failure>
        		</testcase>
        	</testsuite>
        	<testsuite name="shop/tax" tests="1" failures="0" errors="1" id="1">
        		<testcase name="[build failed]" classname="shop/tax">
        			<error message="Build error"><![CDATA[tax/tax_test.go:4:38: undefined: rate]]></error>
        		</testcase>
        	</testsuite>
        </testsuites>
  file deleted:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="3">
        	<testsuite name="shop/cart" tests="3" failures="0" errors="0" id="0">
        		<testcase name="TestAdds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds/to_$5" classname="shop/cart"></testcase>
        	</testsuite>
        	<testsuite name="shop/tax" tests="0" failures="0" errors="0" id="1"></testsuite>
        </testsuites>
  setup failing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="4" errors="1">
        	<testsuite name="shop/cart" tests="3" failures="0" errors="0" id="0">
        		<testcase name="TestAdds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds/to_$5" classname="shop/cart"></testcase>
        	</testsuite>
        	<testsuite name="shop/tax" tests="1" failures="0" errors="1" id="1">
        		<testcase name="Failure" classname="shop/tax">
        			<error message="Runtime error"><![CDATA[panic: no database

        goroutine 1 [running]:
        shop/tax.TestMain(...)
        	/the/project/tax/tax_test.go:3
        main.main()
        	_testmain.go:48 +0xaa]]></error>
        		</testcase>
        	</testsuite>
        </testsuites>
  teardown failing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="5" errors="1">
        	<testsuite name="shop/cart" tests="3" failures="0" errors="0" id="0">
        		<testcase name="TestAdds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds" classname="shop/cart"></testcase>
        		<testcase name="TestRounds/to_$5" classname="shop/cart"></testcase>
        	</testsuite>
        	<testsuite name="shop/tax" tests="2" failures="0" errors="1" id="1">
        		<testcase name="TestIsAdded" classname="shop/tax"></testcase>
        		<testcase name="Failure" classname="shop/tax">
        			<error message="Runtime error"></error>
        		</testcase>
        	</testsuite>
        </testsuites>
