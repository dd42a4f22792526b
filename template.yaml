AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Dinah, Discord companions that cost nothing while nobody is talking.

# Secrets are not parameters. The worker reads them, and any other setting, from SSM under /dinah/<stack name>/.
Parameters:
  DiscordPublicKey:
    Type: String
    Description: From General Information in Discord's developer portal, or from `dinah discord register`.
    AllowedPattern: "[0-9a-fA-F]{64}"
    ConstraintDescription: must be the application's public key, 64 hex digits.
  Model:
    Type: String
    Description: The chat model's name at the endpoint.
    MinLength: 1
  ModelBaseUrl:
    Type: String
    Description: Any OpenAI-compatible endpoint.
    Default: https://api.openai.com/v1
    AllowedPattern: "https?://.+"
    ConstraintDescription: must start with https:// or http://.
  Persona:
    Type: String
    Description: Who answers by default.
    Default: agatha
  Owners:
    Type: String
    Description: Discord user ids, comma-separated. Empty means the application's owners.
    Default: ""
    AllowedPattern: "[0-9, ]*"
    ConstraintDescription: must be Discord user ids, comma-separated.
  Timezone:
    Type: String
    Description: The time zone of people and servers that set none, such as Europe/Warsaw. May be empty.
    Default: ""
  EmbeddingModel:
    Type: String
    Description: For recall by meaning. Empty finds one at the endpoint, and `none` recalls by words alone.
    Default: ""
  RetentionDays:
    Type: String
    Description: Erase what was said more than this many days ago. Empty keeps it.
    Default: ""
    AllowedPattern: "([1-9][0-9]{0,3})?"
    ConstraintDescription: must be empty or a number of days.
  Postgres:
    Type: String
    Description: Use Postgres in place of DynamoDB. Put its TLS address in SSM, as DINAH_STORE.
    Default: "false"
    AllowedValues: ["false", "true"]
  Pinecone:
    Type: String
    Description: Use Pinecone as the vector index. Put PINECONE_API_KEY in SSM.
    Default: "false"
    AllowedValues: ["false", "true"]
  Mcp:
    Type: String
    Description: Give the worker the MCP layer. Put DINAH_MCP_SERVERS in SSM.
    Default: "false"
    AllowedValues: ["false", "true"]
  AlarmEmail:
    Type: String
    Description: Where alarms go. AWS first sends it a link to confirm. May be empty.
    Default: ""
    AllowedPattern: "([^@ ]+@[^@ ]+)?"
    ConstraintDescription: must be empty or an e-mail address.
  MaxConcurrency:
    Type: Number
    Description: How many messages and commands are answered at once. `dinah setup` fits it to the account's quota.
    Default: 6
    MinValue: 2
    MaxValue: 1000
  MaxBackground:
    Type: Number
    Description: How many background jobs and deep turns run at once, beside those. `dinah setup` fits it too.
    Default: 2
    MinValue: 2
    MaxValue: 1000
  WorkerMemory:
    Type: Number
    Description: In MB. The worker mostly waits, and is billed by its size; the largest pictures need 640.
    Default: 640
    MinValue: 512
    MaxValue: 3008
  MaxMemory:
    Type: Number
    Description: The most MB that any function gets. Some new accounts refuse a function over 512.
    Default: 3008
    AllowedValues: [512, 3008]
  PacingWorkflow:
    Type: String
    Description: What times a reply's later parts. STANDARD keeps a history of its runs, and costs ten times as much.
    Default: EXPRESS
    AllowedValues: [STANDARD, EXPRESS]
  KeepWarm:
    Type: String
    Description: Call the worker every five minutes, so that one copy is ready for a turn.
    Default: "true"
    AllowedValues: ["false", "true"]
  VjudgeGroup:
    Type: String
    Description: The default club's vjudge group. May be empty, and each server may set its own.
    Default: ""
  VjudgeIgnoreRobots:
    Type: String
    Description: Whether to read members' pages, which hold the counts, where vjudge's robots.txt disallows it.
    Default: "false"
    AllowedValues: ["false", "true"]
  RefreshMinutes:
    Type: Number
    Description: How often clubs are refreshed.
    Default: 60
    MinValue: 5
    MaxValue: 10080
  LogRetentionDays:
    Type: Number
    Description: How many days the functions' logs are kept.
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 180, 365]
  DiscordApi:
    Type: String
    Description: Change it only for a proxy.
    Default: https://discord.com/api/v10
    AllowedPattern: "https?://[^ /]+(/[^ ]*)?"
    ConstraintDescription: must start with https:// or http://.
  VjudgeUrl:
    Type: String
    Description: Change it only for a proxy.
    Default: https://vjudge.net
  CodeforcesUrl:
    Type: String
    Description: Change it only for a proxy.
    Default: https://codeforces.com/api
  SettingsVersion:
    Type: String
    Description: Leave it. With it, `dinah setup` changes the secrets and the functions together.
    Default: ""
    AllowedPattern: "[0-9a-f]*"

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasLittleMemory: !Equals [!Ref MaxMemory, 512]
  KeepsWarm: !Equals [!Ref KeepWarm, "true"]
  UsesPostgres: !Equals [!Ref Postgres, "true"]
  UsesPinecone: !Equals [!Ref Pinecone, "true"]
  UsesMcp: !Equals [!Ref Mcp, "true"]

Globals:
  Function:
    Runtime: python3.12
    Architectures: [x86_64]
    Handler: handler.handle

Resources:
  # Layers and functions are built by infra/build.py, which also precompiles them.
  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: { BuildMethod: makefile, BuildArchitecture: x86_64, ContextPath: ., WorkingDirectory: . }
    Properties:
      LayerName: !Sub ${AWS::StackName}-core
      ContentUri: layers/core
      CompatibleRuntimes: [python3.12]
      RetentionPolicy: Delete

  WebhookLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: { BuildMethod: makefile, BuildArchitecture: x86_64, ContextPath: ., WorkingDirectory: . }
    Properties:
      LayerName: !Sub ${AWS::StackName}-webhook
      ContentUri: layers/webhook
      CompatibleRuntimes: [python3.12]
      RetentionPolicy: Delete

  WorkerLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: { BuildMethod: makefile, BuildArchitecture: x86_64, ContextPath: ., WorkingDirectory: . }
    Properties:
      LayerName: !Sub ${AWS::StackName}-worker
      ContentUri: layers/worker
      CompatibleRuntimes: [python3.12]
      RetentionPolicy: Delete

  MathsLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: { BuildMethod: makefile, BuildArchitecture: x86_64, ContextPath: ., WorkingDirectory: . }
    Properties:
      LayerName: !Sub ${AWS::StackName}-maths
      ContentUri: layers/maths
      CompatibleRuntimes: [python3.12]
      RetentionPolicy: Delete

  PostgresLayer:
    Type: AWS::Serverless::LayerVersion
    Condition: UsesPostgres
    Metadata: { BuildMethod: makefile, BuildArchitecture: x86_64, ContextPath: ., WorkingDirectory: . }
    Properties:
      LayerName: !Sub ${AWS::StackName}-postgres
      ContentUri: layers/postgres
      CompatibleRuntimes: [python3.12]
      RetentionPolicy: Delete

  PineconeLayer:
    Type: AWS::Serverless::LayerVersion
    Condition: UsesPinecone
    Metadata: { BuildMethod: makefile, BuildArchitecture: x86_64, ContextPath: ., WorkingDirectory: . }
    Properties:
      LayerName: !Sub ${AWS::StackName}-pinecone
      ContentUri: layers/pinecone
      CompatibleRuntimes: [python3.12]
      RetentionPolicy: Delete

  McpLayer:
    Type: AWS::Serverless::LayerVersion
    Condition: UsesMcp
    Metadata: { BuildMethod: makefile, BuildArchitecture: x86_64, ContextPath: ., WorkingDirectory: . }
    Properties:
      LayerName: !Sub ${AWS::StackName}-mcp
      ContentUri: layers/mcp
      CompatibleRuntimes: [python3.12]
      RetentionPolicy: Delete

  # Plain API Gateway resources: the emulator gives AWS::Serverless::HttpApi no routes.
  HttpApi:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP

  HttpStage:
    Type: AWS::ApiGatewayV2::Stage
    Properties:
      ApiId: !Ref HttpApi
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: # the address is public, and every call is billed
        ThrottlingRateLimit: 100
        ThrottlingBurstLimit: 200

  WebhookIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref HttpApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt WebhookFunction.Arn
      PayloadFormatVersion: "2.0"

  InteractionsRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: POST /interactions
      Target: !Sub integrations/${WebhookIntegration}

  HealthRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: GET /health
      Target: !Sub integrations/${WebhookIntegration}

  WebhookPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref WebhookFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${HttpApi}/*

  WebhookFunction:
    Type: AWS::Serverless::Function
    Metadata: { BuildMethod: makefile, ContextPath: ., WorkingDirectory: . }
    Properties:
      CodeUri: functions/webhook
      Layers: [!Ref WebhookLayer, !Ref CoreLayer]
      Role: !GetAtt WebhookRole.Arn
      MemorySize: !If [HasLittleMemory, 512, 1024] # for the processor time that comes with it: Discord allows 3 s
      Timeout: 10
      LoggingConfig: { LogGroup: !Ref WebhookLogs }
      Environment:
        Variables:
          DISCORD_PUBLIC_KEY: !Ref DiscordPublicKey
          DINAH_QUEUE_URL: !Ref Queue
          DINAH_BACKGROUND_QUEUE_URL: !Ref BackgroundQueue

  WebhookLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  WebhookRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      Policies:
        - PolicyName: webhook
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt WebhookLogs.Arn
              - Effect: Allow
                Action: [sqs:SendMessage]
                Resource: [!GetAtt Queue.Arn, !GetAtt BackgroundQueue.Arn]

  EventsIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref HttpApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt EventsFunction.Arn
      PayloadFormatVersion: "2.0"

  EventsRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: POST /events
      Target: !Sub integrations/${EventsIntegration}

  EventsPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref EventsFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${HttpApi}/*

  # Apart from the webhook, because it needs the table and the token, and the webhook must load neither.
  EventsFunction:
    Type: AWS::Serverless::Function
    Metadata: { BuildMethod: makefile, ContextPath: ., WorkingDirectory: . }
    Properties:
      CodeUri: functions/events
      Layers: [!Ref WorkerLayer, !Ref CoreLayer, !If [UsesPostgres, !Ref PostgresLayer, !Ref AWS::NoValue]]
      Role: !GetAtt EventsRole.Arn
      MemorySize: 512
      Timeout: 29
      LoggingConfig: { LogGroup: !Ref EventsLogs }
      Environment:
        Variables:
          DINAH_STORE: !If [UsesPostgres, in-ssm, !Sub "dynamodb://${Table}"]
          DINAH_QUEUE_URL: !Ref Queue
          DINAH_SECRETS_PATH: !Sub /dinah/${AWS::StackName}
          DINAH_SETTINGS_VERSION: !Ref SettingsVersion
          DINAH_MODEL: !Ref Model
          OPENAI_BASE_URL: !Ref ModelBaseUrl
          DINAH_PERSONA: !Ref Persona
          DINAH_OWNERS: !Ref Owners
          DINAH_DISCORD_API: !Ref DiscordApi

  EventsLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  EventsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      Policies:
        - PolicyName: events
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt EventsLogs.Arn
              - Effect: Allow
                Action: [sqs:SendMessage]
                Resource: !GetAtt Queue.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [ssm:GetParametersByPath]
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dinah/${AWS::StackName}
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dinah/${AWS::StackName}/*
              - Effect: Deny # people's campus logins, which lie a level below the settings
                Action: [ssm:GetParametersByPath]
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dinah/${AWS::StackName}/campus*
              - Effect: Deny # and which a recursive read from above would give all the same
                Action: [ssm:GetParametersByPath]
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dinah/${AWS::StackName}*
                Condition:
                  StringEquals: { ssm:Recursive: "true" }

  Queue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      VisibilityTimeout: 280 # just over the worker's timeout, because Discord's token dies at 15 minutes
      SqsManagedSseEnabled: true
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetters.Arn
        maxReceiveCount: 5

  # Its trigger has places of its own, so that nothing in it keeps a message or a command waiting.
  BackgroundQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      VisibilityTimeout: 280
      SqsManagedSseEnabled: true
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetters.Arn
        maxReceiveCount: 5

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  # `dinah doctor` waits here for the worker's answer to a self-test.
  SelfTestAnswers:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 300
      SqsManagedSseEnabled: true

  WorkerFunction:
    Type: AWS::Serverless::Function
    DependsOn: CultureSync # so that a broken rule stops a deploy before the worker changes
    Metadata: { BuildMethod: makefile, ContextPath: ., WorkingDirectory: . }
    Properties:
      CodeUri: functions/worker
      Layers:
        - !Ref WorkerLayer
        - !Ref CoreLayer
        - !If [UsesPostgres, !Ref PostgresLayer, !Ref AWS::NoValue]
        - !If [UsesPinecone, !Ref PineconeLayer, !Ref AWS::NoValue]
        - !If [UsesMcp, !Ref McpLayer, !Ref AWS::NoValue] # the fifth, and Lambda allows no more
      Role: !GetAtt WorkerRole.Arn
      MemorySize: !If [HasLittleMemory, 512, !Ref WorkerMemory]
      Timeout: 270 # for a deep turn; any other job stops at 95
      LoggingConfig: { LogGroup: !Ref WorkerLogs }
      Environment:
        Variables:
          DINAH_STORE: !If [UsesPostgres, in-ssm, !Sub "dynamodb://${Table}"]
          DINAH_QUEUE_URL: !Ref Queue
          DINAH_BACKGROUND_QUEUE_URL: !Ref BackgroundQueue
          DINAH_ANSWERS_URL: !Ref SelfTestAnswers
          DINAH_STACK: !Ref AWS::StackName
          DINAH_STATE_MACHINE: !Ref Pacing
          DINAH_STATE_MACHINE_OF_THREE: !Ref PacingOfThree
          DINAH_TIMER: !Ref Timer
          DINAH_BACKGROUND_TIMER: !Ref BackgroundTimer
          DINAH_RELEASE: !Ref CoreLayer
          DINAH_SECRETS_PATH: !Sub /dinah/${AWS::StackName}
          DINAH_SETTINGS_VERSION: !Ref SettingsVersion
          DINAH_MODEL: !Ref Model
          OPENAI_BASE_URL: !Ref ModelBaseUrl
          DINAH_PERSONA: !Ref Persona
          DINAH_OWNERS: !Ref Owners
          DINAH_TIMEZONE: !Ref Timezone
          DINAH_DISCORD_API: !Ref DiscordApi
          DINAH_EMBEDDING_MODEL: !Ref EmbeddingModel
          DINAH_RETENTION_DAYS: !Ref RetentionDays
          DINAH_VECTOR_INDEX: !If [UsesPinecone, pinecone, store]
          DINAH_MCP_SERVERS: !If [UsesMcp, in-ssm, ""]
          DINAH_MATHS_FUNCTION: !Ref MathsFunction
          DINAH_REFRESH_FUNCTION: !Ref RefreshFunction
          DINAH_REFRESH_MINUTES: !Ref RefreshMinutes
          DINAH_VJUDGE_GROUP: !Ref VjudgeGroup
          DINAH_VJUDGE_URL: !Ref VjudgeUrl
          DINAH_CODEFORCES_URL: !Ref CodeforcesUrl
      Events:
        Jobs:
          Type: SQS
          Properties:
            Queue: !GetAtt Queue.Arn
            BatchSize: 1
            ScalingConfig: { MaximumConcurrency: !Ref MaxConcurrency } # a new account can't reserve any
            FunctionResponseTypes: [ReportBatchItemFailures]
        BackgroundJobs:
          Type: SQS
          Properties:
            Queue: !GetAtt BackgroundQueue.Arn
            BatchSize: 1
            ScalingConfig: { MaximumConcurrency: !Ref MaxBackground }
            FunctionResponseTypes: [ReportBatchItemFailures]
        Round: # the hourly jobs
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-round
            ScheduleExpression: rate(60 minutes)
        Warm:
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-warm
            ScheduleExpression: rate(5 minutes)
            State: !If [KeepsWarm, ENABLED, DISABLED]
            Input: '{"warm": true}'

  WorkerLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      Policies:
        - PolicyName: worker
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt WorkerLogs.Arn
              - Effect: Allow
                Action:
                  - sqs:SendMessage
                  - sqs:ReceiveMessage
                  - sqs:DeleteMessage
                  - sqs:ChangeMessageVisibility
                  - sqs:GetQueueAttributes
                Resource: [!GetAtt Queue.Arn, !GetAtt BackgroundQueue.Arn]
              - Effect: Allow
                Action: [sqs:SendMessage]
                Resource: !GetAtt SelfTestAnswers.Arn
              - Effect: Allow
                Action:
                  - dynamodb:GetItem
                  - dynamodb:BatchGetItem
                  - dynamodb:Query
                  - dynamodb:ConditionCheckItem
                  - dynamodb:PutItem
                  - dynamodb:UpdateItem
                  - dynamodb:DeleteItem
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [states:StartExecution]
                Resource: [!Ref Pacing, !Ref PacingOfThree, !Ref Timer, !Ref BackgroundTimer]
              - Effect: Allow
                Action: [lambda:InvokeFunction]
                Resource:
                  - !GetAtt RefreshFunction.Arn
                  - !GetAtt MathsFunction.Arn
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-browser # infra/browser
              - Effect: Allow
                Action: [ssm:GetParametersByPath]
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dinah/${AWS::StackName}
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dinah/${AWS::StackName}/*

  # It works on formulas from anyone, so it has no secret, no table and no right but to log.
  MathsFunction:
    Type: AWS::Serverless::Function
    Metadata: { BuildMethod: makefile, ContextPath: ., WorkingDirectory: . }
    Properties:
      CodeUri: functions/maths
      Layers: [!Ref MathsLayer, !Ref CoreLayer]
      Role: !GetAtt MathsRole.Arn
      MemorySize: !If [HasLittleMemory, 512, 1769] # one whole core
      Timeout: 30
      LoggingConfig: { LogGroup: !Ref MathsLogs }

  MathsLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  MathsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      Policies:
        - PolicyName: maths
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt MathsLogs.Arn

  RefreshFunction:
    Type: AWS::Serverless::Function
    Metadata: { BuildMethod: makefile, ContextPath: ., WorkingDirectory: . }
    Properties:
      CodeUri: functions/refresh
      Layers: [!Ref WorkerLayer, !Ref CoreLayer, !If [UsesPostgres, !Ref PostgresLayer, !Ref AWS::NoValue]]
      Role: !GetAtt RefreshRole.Arn
      MemorySize: !If [HasLittleMemory, 512, 1024]
      Timeout: 900
      LoggingConfig: { LogGroup: !Ref RefreshLogs }
      Environment:
        Variables:
          DINAH_STORE: !If [UsesPostgres, in-ssm, !Sub "dynamodb://${Table}"]
          DINAH_SECRETS_PATH: !Sub /dinah/${AWS::StackName}
          DINAH_SETTINGS_VERSION: !Ref SettingsVersion
          DINAH_REFRESH_MINUTES: !Ref RefreshMinutes
          DINAH_VJUDGE_GROUP: !Ref VjudgeGroup
          DINAH_VJUDGE_IGNORE_ROBOTS: !Ref VjudgeIgnoreRobots
          DINAH_VJUDGE_URL: !Ref VjudgeUrl
          DINAH_CODEFORCES_URL: !Ref CodeforcesUrl
      Events:
        Schedule:
          Type: ScheduleV2 # which first fires as soon as it is made
          Properties:
            Name: !Sub ${AWS::StackName}-refresh
            ScheduleExpression: !Sub rate(${RefreshMinutes} minutes)

  RefreshLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  RefreshRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      Policies:
        - PolicyName: refresh
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt RefreshLogs.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [ssm:GetParameter]
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dinah/${AWS::StackName}/DINAH_STORE
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dinah/${AWS::StackName}/staged/*/DINAH_STORE

  # A run that meets its time limit starts the next. Inside the role, this would be a circular reference.
  RefreshGoesOn:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: go-on
      Roles: [!Ref RefreshRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [lambda:InvokeFunction]
            Resource: !GetAtt RefreshFunction.Arn

  # Runs whenever the layer that holds the rules changes, and again on a rollback.
  CultureSync:
    Type: Custom::CultureSync
    DeletionPolicy: Retain # it owns nothing, and so deleting the stack never waits for its function
    UpdateReplacePolicy: Retain
    Properties:
      ServiceToken: !GetAtt CultureFunction.Arn
      ServiceTimeout: 180
      Release: !Ref CoreLayer
      Postgres: !Ref Postgres # so that it runs when the store changes, too

  CultureFunction:
    Type: AWS::Serverless::Function
    Metadata: { BuildMethod: makefile, ContextPath: ., WorkingDirectory: . }
    Properties:
      CodeUri: functions/culture
      Layers: [!Ref WorkerLayer, !Ref CoreLayer, !If [UsesPostgres, !Ref PostgresLayer, !Ref AWS::NoValue]]
      Role: !GetAtt CultureRole.Arn
      MemorySize: 512
      Timeout: 75
      LoggingConfig: { LogGroup: !Ref CultureLogs }
      Environment:
        Variables:
          DINAH_STORE: !If [UsesPostgres, in-ssm, !Sub "dynamodb://${Table}"]
          DINAH_SECRETS_PATH: !Sub /dinah/${AWS::StackName}
          DINAH_SETTINGS_VERSION: !Ref SettingsVersion

  CultureLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  CultureRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      Policies:
        - PolicyName: culture
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt CultureLogs.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem]
                Resource: !GetAtt Table.Arn
                Condition: # the rules, and nobody's messages
                  ForAllValues:StringEquals:
                    dynamodb:LeadingKeys: [agent_culture, culture, culture_versions]
              - Effect: Allow
                Action: [ssm:GetParameter]
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dinah/${AWS::StackName}/DINAH_STORE
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dinah/${AWS::StackName}/staged/*/DINAH_STORE

  # One for each number of parts: a state that chose between them would be billed for every reply.
  # A change of type replaces them. The old ones are kept, at no cost, since deleting one drops the parts that it holds.
  # Express may run a reply's parts twice. The queue drops a repeated id, and the outbox a part that has been sent.
  Pacing:
    Type: AWS::Serverless::StateMachine
    UpdateReplacePolicy: Retain
    DeletionPolicy: Delete
    Properties:
      Type: !Ref PacingWorkflow
      DefinitionUri: infra/pacing/two_parts.asl.json
      DefinitionSubstitutions:
        Partition: !Ref AWS::Partition
        QueueUrl: !Ref Queue
      Role: !GetAtt PacingRole.Arn

  PacingOfThree:
    Type: AWS::Serverless::StateMachine
    UpdateReplacePolicy: Retain
    DeletionPolicy: Delete
    Properties:
      Type: !Ref PacingWorkflow
      DefinitionUri: infra/pacing/three_parts.asl.json
      DefinitionSubstitutions:
        Partition: !Ref AWS::Partition
        QueueUrl: !Ref Queue
      Role: !GetAtt PacingRole.Arn

  # For the last hour or so before a timed job is due. An Express workflow could not wait so long.
  Timer:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionUri: infra/pacing/timer.asl.json
      DefinitionSubstitutions:
        Partition: !Ref AWS::Partition
        QueueUrl: !Ref Queue
      Role: !GetAtt PacingRole.Arn

  BackgroundTimer:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionUri: infra/pacing/timer.asl.json
      DefinitionSubstitutions:
        Partition: !Ref AWS::Partition
        QueueUrl: !Ref BackgroundQueue
      Role: !GetAtt PacingRole.Arn

  PacingRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: states.amazonaws.com } }
      Policies:
        - PolicyName: pacing
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:SendMessage]
                Resource: [!GetAtt Queue.Arn, !GetAtt BackgroundQueue.Arn]

  Alarms:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties:
      TopicArn: !Ref Alarms
      Protocol: email
      Endpoint: !Ref AlarmEmail

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A job failed for good. Run `dinah doctor --stack` with this stack's name.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt DeadLetters.QueueName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  # These two need nothing of the worker, which can't report that it is dead.
  WaitingJobAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A job has waited for 6 minutes, so the worker may be dead. Run `dinah doctor --stack` with this stack's name.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{ Name: QueueName, Value: !GetAtt Queue.QueueName }]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 360 # over the longest job, and over a failing job's five tries
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  WorkerCrashAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The worker failed to start, timed out or ran out of memory. Run `dinah doctor --stack` with this stack's name.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{ Name: FunctionName, Value: !Ref WorkerFunction }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  ErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Five or more turns or jobs failed within 15 minutes. See the worker's log.
      Namespace: Dinah
      MetricName: Errors
      Dimensions: [{ Name: service, Value: !Ref AWS::StackName }]
      Statistic: Sum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  IntakeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Five or more requests from Discord or the relay failed within 15 minutes. See the webhook's and the events function's logs.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{ Name: ApiId, Value: !Ref HttpApi }]
      Statistic: Sum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  StaleClubAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A club has missed three refreshes. `dinah club refresh --stack` with this stack's name says why.
      Namespace: Dinah
      MetricName: StaleClubs
      Dimensions: [{ Name: service, Value: !Ref AWS::StackName }]
      Statistic: Sum
      Period: 7200
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  # It stays, at no cost, beside Postgres too, so that `dinah store copy` can move a bot either way.
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: pk, AttributeType: S }
        - { AttributeName: sk, AttributeType: S }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
        - { AttributeName: sk, KeyType: RANGE }
      TimeToLiveSpecification: { AttributeName: expires_at, Enabled: true }
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }

Outputs:
  InteractionsUrl:
    Description: The Interactions Endpoint URL of Discord's developer portal. `dinah setup` enters it for you.
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/interactions
  EventsUrl:
    Description: For the relay, as DINAH_EVENTS_URL.
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/events
  SecretsPath:
    Description: The path in SSM of the SecureStrings DISCORD_TOKEN and OPENAI_API_KEY. `dinah setup` stores them for you.
    Value: !Sub /dinah/${AWS::StackName}/
  TableName:
    Description: For DINAH_STORE=dynamodb://<this>.
    Value: !Ref Table
