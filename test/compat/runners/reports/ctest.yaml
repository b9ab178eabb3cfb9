packages:
  - cmake=4.4.4
  - make
version: ctest version 4.4.4
runs:
  passing:
    exitCode: 0
    reports:
      build/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite name="(empty)"
        	tests="4"
        	failures="0"
        	disabled="0"
        	skipped="0"
        	>
        	<testcase name="adds" classname="adds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="rounds" classname="rounds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="tax" classname="tax" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="database" classname="database" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        </testsuite>
  failing:
    exitCode: 8
    reports:
      build/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite name="(empty)"
        	tests="4"
        	failures="1"
        	disabled="0"
        	skipped="0"
        	>
        	<testcase name="adds" classname="adds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="rounds" classname="rounds" status="fail">
        		<failure message="Failed"/>
        		<properties/>
        		<system-out>the total is off
        </system-out>
        	</testcase>
        	<testcase name="tax" classname="tax" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="database" classname="database" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        </testsuite>
  test deleted:
    exitCode: 0
    reports:
      build/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite name="(empty)"
        	tests="3"
        	failures="0"
        	disabled="0"
        	skipped="0"
        	>
        	<testcase name="adds" classname="adds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="tax" classname="tax" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="database" classname="database" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        </testsuite>
  test disabled:
    exitCode: 0
    reports:
      build/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite name="(empty)"
        	tests="4"
        	failures="0"
        	disabled="1"
        	skipped="0"
        	>
        	<testcase name="adds" classname="adds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="rounds" classname="rounds" status="disabled">
        		<properties/>
        		<system-out>Disabled</system-out>
        	</testcase>
        	<testcase name="tax" classname="tax" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="database" classname="database" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        </testsuite>
  flaky:
    exitCode: 0
    reports:
      build/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite name="(empty)"
        	tests="4"
        	failures="0"
        	disabled="0"
        	skipped="0"
        	>
        	<testcase name="adds" classname="adds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="rounds" classname="rounds" status="run">
        		<properties/>
        		<system-out>mkdir: cannot create directory 'tried': File exists
        </system-out>
        	</testcase>
        	<testcase name="tax" classname="tax" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="database" classname="database" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        </testsuite>
  failing every retry:
    exitCode: 8
    reports:
      build/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite name="(empty)"
        	tests="4"
        	failures="1"
        	disabled="0"
        	skipped="0"
        	>
        	<testcase name="adds" classname="adds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="rounds" classname="rounds" status="fail">
        		<failure message="Failed"/>
        		<properties/>
        		<system-out>the total is off
        </system-out>
        	</testcase>
        	<testcase name="tax" classname="tax" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="database" classname="database" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        </testsuite>
  module missing:
    exitCode: 2
    reports: {}
  module missing and failing:
    exitCode: 2
    reports: {}
  file deleted:
    exitCode: 0
    reports:
      build/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite name="(empty)"
        	tests="2"
        	failures="0"
        	disabled="0"
        	skipped="0"
        	>
        	<testcase name="adds" classname="adds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="rounds" classname="rounds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        </testsuite>
  file emptied:
    exitCode: 0
    reports:
      build/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite name="(empty)"
        	tests="2"
        	failures="0"
        	disabled="0"
        	skipped="0"
        	>
        	<testcase name="adds" classname="adds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="rounds" classname="rounds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        </testsuite>
  setup failing:
    exitCode: 8
    reports:
      build/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite name="(empty)"
        	tests="4"
        	failures="1"
        	disabled="0"
        	skipped="1"
        	>
        	<testcase name="adds" classname="adds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="rounds" classname="rounds" status="run">
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        	<testcase name="tax" classname="tax" status="notrun">
        		<skipped message="Fixture dependency failed"/>
        		<properties/>
        		<system-out>Failed test dependencies: database</system-out>
        	</testcase>
        	<testcase name="database" classname="database" status="fail">
        		<failure message="Failed"/>
        		<properties/>
        		<system-out></system-out>
        	</testcase>
        </testsuite>
