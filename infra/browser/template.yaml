AWSTemplateFormatVersion: "2010-09-09"
Description: Dinah's headless browser, as one container function. The main stack's worker invokes it.

Parameters:
  MainStack:
    Type: String
    Description: The name of Dinah's own stack. Its worker may invoke the function called <this>-browser.
    Default: dinah
    AllowedPattern: "[A-Za-z][A-Za-z0-9-]{0,55}"
    ConstraintDescription: must be a stack's name, of at most 56 characters.
  Image:
    Type: String
    Description: The image built from infra/browser/Dockerfile, in this account's ECR.
    AllowedPattern: '[0-9]{12}\.dkr\.ecr\.[^/ ]+/[^ ]+'
    ConstraintDescription: must be an ECR image, such as 123456789012.dkr.ecr.us-east-1.amazonaws.com/dinah-browser:1.
  Architecture:
    Type: String
    Description: What the image was built for.
    Default: x86_64
    AllowedValues: [x86_64, arm64]
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 180, 365]

Resources:
  # It runs other people's scripts, so it has no secret, no table and no right but to log.
  Function:
    Type: AWS::Lambda::Function
    Properties:
      FunctionName: !Sub ${MainStack}-browser
      PackageType: Image
      Code: { ImageUri: !Ref Image }
      Architectures: [!Ref Architecture]
      Role: !GetAtt Role.Arn
      MemorySize: 2048
      Timeout: 80 # a request has 60 at most
      LoggingConfig: { LogGroup: !Ref Logs }

  # The worker reads this as a setting, within 5 minutes.
  Setting:
    Type: AWS::SSM::Parameter
    Properties:
      Name: !Sub /dinah/${MainStack}/DINAH_BROWSER_FUNCTION
      Type: String
      Value: !Ref Function

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      Policies:
        - PolicyName: browser
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt Logs.Arn

Outputs:
  LogGroup:
    Description: For `aws logs tail <this> --follow`.
    Value: !Ref Logs
